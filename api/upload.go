package api

import "net/http"

// Upload is embedded, with the tag json:"-", in the input of a call whose body is a file.
type Upload struct{ File []byte }

// SetFile is for the server that has read the body.
func (u *Upload) SetFile(file []byte) { u.File = file }

func (u Upload) file() []byte { return u.File }

// fileIn returns the file of an input that embeds an Upload, or nil.
func fileIn(in any) []byte {
	if upload, ok := in.(interface{ file() []byte }); ok {
		return upload.file()
	}
	return nil
}

// FileTooLarge refuses a file that is past a limit.
func FileTooLarge(limit int64) *Error {
	return Errorf(http.StatusRequestEntityTooLarge, "The file is larger than the limit of %s. Split it into several.", Size(limit))
}
