package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/luc-harness/luc/adapters/system/images"
	"github.com/luc-harness/luc/engine/tool"
)

// pictureSide is the longer side of a page's picture, in pixels. Small print is still legible at it.
const pictureSide = 1568

// document is an open PDF. Closing its instance of PDFium closes it. Pages count from 1.
type document struct {
	pdfium  pdfium.Pdfium
	ref     references.FPDF_DOCUMENT
	pages   int
	hasForm bool
}

func openDocument(instance pdfium.Pdfium, file *io.SectionReader) (*document, error) {
	opened, err := instance.OpenDocument(&requests.OpenDocument{FileReader: file, FileReaderSize: file.Size()})
	if err != nil {
		return nil, err
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return nil, err
	}
	form, err := instance.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: opened.Document})
	if err != nil {
		return nil, err
	}
	return &document{
		pdfium:  instance,
		ref:     opened.Document,
		pages:   count.PageCount,
		hasForm: form.FormType != enums.FPDF_FORMTYPE_NONE,
	}, nil
}

// explainOpening says why a PDF could not be opened, and what to do about it.
func explainOpening(ctx context.Context, err error, file *io.SectionReader) error {
	const repair = "qpdf or mutool clean, in a shell, may repair it"
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("opening the PDF failed: %w", context.Cause(ctx))
	case errors.Is(err, pdferrors.ErrPassword):
		return errors.New("the PDF is encrypted and needs a password; make a plain copy with qpdf --decrypt --password=..., and Read that")
	case errors.Is(err, pdferrors.ErrSecurity):
		return errors.New("the PDF is encrypted in a way that only its maker's software can open; ask for a plain copy")
	case !hasEndMarker(file):
		return fmt.Errorf("the PDF stops at byte %d without its end marker, so it was probably cut short; get the whole file", file.Size())
	}
	return fmt.Errorf("the PDF's list of objects or of pages is damaged; %s", repair)
}

func hasEndMarker(file *io.SectionReader) bool {
	tail := make([]byte, min(file.Size(), 1024))
	n, _ := file.ReadAt(tail, file.Size()-int64(len(tail))) // what cannot be read has no marker
	return strings.Contains(string(tail[:n]), "%%EOF")
}

func (d *document) page(number int) requests.Page {
	return requests.Page{ByIndex: &requests.PageByIndex{Document: d.ref, Index: number - 1}}
}

// text returns a page's text, with LF between its lines.
func (d *document) text(number int) (string, error) {
	found, err := d.pdfium.GetPageText(&requests.GetPageText{Page: d.page(number)})
	if err != nil {
		return "", err
	}
	plain := strings.Map(func(r rune) rune {
		switch {
		case r == '\x02' || r == '\uFFFE': // PDFium's marks for a hyphen at the end of a line
			return '-'
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, found.Text)
	return strings.TrimSpace(plain), nil
}

// needsPicture reports whether a page shows something that its text leaves out: a scan,
// a photo, a drawing, a ruled table or the fields of a form. A small logo or a few rules do not count.
func (d *document) needsPicture(number int, hasText bool) (bool, error) {
	const (
		manyPaths     = 16
		largeFraction = 0.03
		// TeX draws underscores and the bars of fractions as paths of up to this size, in points.
		dashWidth, dashHeight = 12, 2
		manyObjects           = 20_000
	)
	page := d.page(number)
	objects, err := d.pdfium.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil {
		return false, err
	}
	if !hasText && objects.Count > 0 || objects.Count > manyObjects {
		return true, nil
	}
	annotations, err := d.pdfium.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil {
		return false, err
	}
	if d.hasForm && annotations.Count > 0 {
		return true, nil
	}
	size, err := d.pdfium.GetPageSize(&requests.GetPageSize{Page: page})
	if err != nil {
		return false, err
	}
	paths := 0
	covered := 0.0
	for i := range objects.Count {
		kind, width, height, err := d.object(page, i)
		switch {
		case err != nil:
			return false, err
		case kind != enums.FPDF_PAGEOBJ_PATH:
			covered += width * height
		case width > dashWidth || height > dashHeight:
			paths++
		}
		if paths >= manyPaths || covered > largeFraction*size.Width*size.Height {
			return true, nil
		}
	}
	return false, nil
}

// object returns the kind of one of a page's objects and, unless it is text, its size.
func (d *document) object(page requests.Page, index int) (kind enums.FPDF_PAGEOBJ, width, height float64, err error) {
	object, err := d.pdfium.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: index})
	if err != nil {
		return 0, 0, 0, err
	}
	found, err := d.pdfium.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
	if err != nil {
		return 0, 0, 0, err
	}
	if found.Type == enums.FPDF_PAGEOBJ_TEXT {
		return found.Type, 0, 0, nil
	}
	box, err := d.pdfium.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject})
	if err != nil {
		return 0, 0, 0, err
	}
	return found.Type, float64(box.Right - box.Left), float64(box.Top - box.Bottom), nil
}

// picture draws a page.
func (d *document) picture(number int) (tool.Image, error) {
	drawn, err := d.pdfium.RenderPageInPixels(&requests.RenderPageInPixels{
		Page:        d.page(number),
		Width:       pictureSide,
		Height:      pictureSide,
		RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT,
		RenderForm:  d.hasForm,
		Document:    &d.ref,
	})
	if err != nil {
		return tool.Image{}, err
	}
	defer drawn.Cleanup()
	return images.Encode(drawn.Result.RenderedImage)
}
