package postgres

import (
	"encoding/binary"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

// latest is check.Latest as PostgreSQL sends it: in microseconds since the year 2000.
var latest = check.Latest.UnixMicro() - time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMicro()

// boundedTimes reads every time in UTC, and one past check.Latest as that.
// PostgreSQL holds years that JSON cannot, and one such row would otherwise fail every answer that lists it.
type boundedTimes struct{ pgtype.TimestamptzCodec }

func timeType() *pgtype.Type {
	codec := &boundedTimes{pgtype.TimestamptzCodec{ScanLocation: time.UTC}}
	return &pgtype.Type{Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: codec}
}

func (c *boundedTimes) PlanScan(types *pgtype.Map, oid uint32, format int16, target any) pgtype.ScanPlan {
	plan := c.TimestamptzCodec.PlanScan(types, oid, format, target)
	if plan == nil || format != pgtype.BinaryFormatCode {
		return plan
	}
	return boundedScan{plan}
}

type boundedScan struct{ pgtype.ScanPlan }

func (s boundedScan) Scan(src []byte, target any) error {
	if len(src) == 8 && int64(binary.BigEndian.Uint64(src)) > latest {
		src = binary.BigEndian.AppendUint64(nil, uint64(latest))
	}
	return s.ScanPlan.Scan(src, target)
}
