package images

import (
	"image"
	"image/draw"
)

// shrink scales src down to at most side pixels a side. Each new pixel is the
// mean of the area that it covers, so thin lines survive. It works row by row:
// the smooth scalers of x/image/draw need hundreds of megabytes for a photo.
func shrink(src image.Image, side int) *image.RGBA {
	bounds := src.Bounds()
	srcW, srcH := bounds.Dx(), bounds.Dy()
	longest := max(srcW, srcH, side)
	w, h := max(1, srcW*side/longest), max(1, srcH*side/longest)

	dst := image.NewRGBA(image.Rect(0, 0, w, h))
	row := image.NewRGBA(image.Rect(0, 0, srcW, 1))
	narrow := make([]int, 4*(w+1)) // the current source row, scaled to the new width
	sums := make([]int, 4*w)       // the new row so far
	area := srcW * srcH
	for y := range srcH {
		draw.Draw(row, row.Rect, src, bounds.Min.Add(image.Pt(0, y)), draw.Src)
		clear(narrow)
		for x := range srcW {
			cell, share := cover(x, srcW, w)
			for c, v := range row.Pix[4*x : 4*x+4] {
				narrow[4*cell+c] += int(v) * share
				narrow[4*cell+4+c] += int(v) * (w - share)
			}
		}
		cell, share := cover(y, srcH, h)
		complete := (y+1)*h >= (cell+1)*srcH
		for i := range sums {
			sums[i] += narrow[i] * share
			if complete {
				dst.Pix[cell*dst.Stride+i] = uint8((sums[i] + area/2) / area)
				sums[i] = narrow[i] * (h - share)
			}
		}
	}
	return dst
}

// cover maps pixel i of a line of from pixels onto a line of to pixels. Of its
// weight of to, share falls into cell and the rest into the next one.
func cover(i, from, to int) (cell, share int) {
	cell = i * to / from
	return cell, min(to, (cell+1)*from-i*to)
}
