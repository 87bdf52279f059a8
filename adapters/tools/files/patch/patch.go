// Package patch reads OpenAI's patch format, which starts with "*** Begin Patch", and
// applies its hunks to text. It touches no file.
package patch
