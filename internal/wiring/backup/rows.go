package backup

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// tally counts rows as they pass. COPY escapes the line ends in values, so a line is a row.
type tally struct {
	done, total int64
	report      func(done, total int64)
}

func (t *tally) count(data []byte) {
	t.done += int64(bytes.Count(data, []byte("\n")))
	t.report(t.done, t.total)
}

type rowWriter struct {
	tally
	out io.Writer
}

func (w *rowWriter) Write(data []byte) (int, error) {
	w.count(data)
	return w.out.Write(data)
}

// tableReader reads one table's rows, and stops after the line that ends them.
type tableReader struct {
	*tally
	in      *bufio.Reader
	pending []byte
	midLine bool
	// err is io.EOF once the table has ended as it should.
	err error
}

func (r *tableReader) Read(into []byte) (n int, _ error) {
	for n < len(into) {
		if len(r.pending) == 0 && !r.next() {
			return n, r.err
		}
		copied := copy(into[n:], r.pending)
		n, r.pending = n+copied, r.pending[copied:]
	}
	return n, nil
}

func (r *tableReader) next() bool {
	if r.err != nil {
		return false
	}
	line, err := r.in.ReadSlice('\n')
	switch {
	case err != nil && !errors.Is(err, bufio.ErrBufferFull):
		r.err = errDamaged
	case !r.midLine && string(line) == endOfTable:
		r.err = io.EOF
	default:
		r.pending, r.midLine = line, err != nil
		r.count(line)
	}
	return r.err == nil
}
