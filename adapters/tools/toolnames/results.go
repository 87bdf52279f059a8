package toolnames

import (
	"strconv"
	"strings"
)

// reword puts the external names into luc's own text about its tools.
func (d Dialect) reword(text string) string {
	return strings.NewReplacer(
		"file_path", "path", "old_string", "old_text", "new_string", "new_text",
		"se Edit ", "se "+d.ExportName(edit)+" ", "se Write ", "se "+d.ExportName("Write")+" ",
	).Replace(text)
}

// ExportResult returns what one of luc's tools answered, for a model that calls it
// in this dialect: advice names the fields, and the offset, that the model must
// give. The content of files and the output of commands stay as they are.
func (d Dialect) ExportResult(name, text string, failed bool) string {
	_, found := d.find(name, exporting)
	switch {
	case !found:
		return text
	case name == "Read" && !failed:
		return decrementNextOffset(text)
	case !failed:
		return text
	case name == "Bash": // this is the command's own output
		return text
	}
	return d.reword(text)
}

// decrementNextOffset makes the offset in the note that ends a page count from 0. No line
// of the file can pass for that note, since the lines start with their numbers.
func decrementNextOffset(page string) string {
	const lead, end = "ontinue with offset=", ".]"
	at := strings.LastIndex(page, lead)
	if at < 0 || page[strings.LastIndexByte(page[:at], '\n')+1] != '[' {
		return page
	}
	digits, rest, _ := strings.Cut(page[at+len(lead):], end)
	line, err := strconv.Atoi(digits)
	if err != nil {
		return page
	}
	return page[:at] + lead + strconv.Itoa(line-1) + end + rest
}
