package web

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"net/http"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
)

// The frame of a gzip stream (RFC 1952). A gzip.Writer would keep a megabyte for each stream, or in its stateless mode compress little.
const (
	gzipHeader  = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
	lastBlock   = "\x03\x00"
	storedBlock = 0
)

// worthCompressing is longer than a heartbeat, so that an idle stream needs no compressor.
const worthCompressing = 128

var compressors = sync.Pool{New: func() any {
	compressor, _ := flate.NewWriter(nil, flate.DefaultCompression) // Only an unknown level is an error.
	return compressor
}}

// compressedWriter compresses each event by itself. So it holds nothing back, costs an idle stream no memory,
// and an event's size says nothing of the words in another.
type compressedWriter struct {
	http.ResponseWriter
	// unsent is the header, until the first event.
	unsent    string
	crc, size uint32
}

func (w *compressedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *compressedWriter) Write(event []byte) (int, error) {
	blocks := appendBlocks([]byte(w.unsent), event)
	w.unsent = ""
	w.crc = crc32.Update(w.crc, crc32.IEEETable, event)
	w.size += uint32(len(event))
	if _, err := w.ResponseWriter.Write(blocks); err != nil {
		return 0, err
	}
	return len(event), nil
}

// appendBlocks adds an event as blocks of RFC 1951, which end on a whole byte.
func appendBlocks(to, event []byte) []byte {
	if len(event) < worthCompressing {
		// An empty block is a flush. Some readers, such as Go's, hand nothing on until they meet one.
		return appendStoredBlock(appendStoredBlock(to, event), nil)
	}
	// A buffer takes every write, and frees the compressor before a slow reader can hold it.
	blocks := bytes.NewBuffer(to)
	compressor := compressors.Get().(*flate.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(blocks)
	_, _ = compressor.Write(event)
	_ = compressor.Flush()
	return blocks.Bytes()
}

func appendStoredBlock(to, data []byte) []byte {
	to = append(to, storedBlock)
	to = binary.LittleEndian.AppendUint16(to, uint16(len(data)))
	to = binary.LittleEndian.AppendUint16(to, ^uint16(len(data)))
	return append(to, data...)
}

func (w *compressedWriter) end() {
	trailer := binary.LittleEndian.AppendUint32([]byte(w.unsent+lastBlock), w.crc)
	_, _ = w.ResponseWriter.Write(binary.LittleEndian.AppendUint32(trailer, w.size))
}

// compress has a tab's stream compressed, if it accepts that. Call end when the stream ends.
func (u *userRequest) compress() (end func()) {
	if u.r.Header.Get(hasHeader) == "" || !strings.Contains(u.r.Header.Get("Accept-Encoding"), "gzip") {
		return func() {}
	}
	u.w.Header().Set("Content-Encoding", "gzip")
	compressed := &compressedWriter{ResponseWriter: u.w, unsent: gzipHeader}
	u.w = compressed
	return compressed.end
}
