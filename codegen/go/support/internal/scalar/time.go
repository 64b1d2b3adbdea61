package scalar

import (
	"reflect"
	"regexp"
	"strings"
	"time"

	"contracts"
	"contracts/internal/wire"
)

const (
	daySeconds = 86_400
	// The first and last days of the calendar that readers in every language keep to, counted from 1970.
	firstDay, lastDay = -96_465_292, 95_026_236
)

// SetCount sets an integer, or a date or time from its count of the type's unit.
func SetCount(t *wire.Type, v reflect.Value, count int64) *wire.Fault {
	switch t.Kind {
	case wire.KindInt32, wire.KindInt64:
		v.SetInt(count)
		return nil
	case wire.KindDate:
		return SetInstant(t, v, count*daySeconds, 0)
	case wire.KindTimestampMillis:
		return SetInstant(t, v, count/1e3, count%1e3*1e6)
	case wire.KindTime:
		if count < 0 || count >= daySeconds*1e6 {
			return wire.Faultf("not a time of day")
		}
	}
	return SetInstant(t, v, count/1e6, count%1e6*1e3)
}

// SetInstant sets a date or time to its part of an instant in UTC. What is finer than its unit is floored.
func SetInstant(t *wire.Type, v reflect.Value, seconds, nanos int64) *wire.Fault {
	if seconds < firstDay*daySeconds || seconds >= (lastDay+1)*daySeconds {
		return wire.Faultf("the date is more than 262,000 years away")
	}
	if t.Kind == wire.KindTimestampMillis {
		nanos -= nanos % 1e6
	}
	instant := time.Unix(seconds, nanos-nanos%1e3).UTC()
	switch t.Kind {
	case wire.KindDate:
		Set(v, contracts.DateOf(instant))
	case wire.KindTime:
		Set(v, contracts.TimeOfDayOf(instant))
	case wire.KindLocalTimestamp:
		Set(v, contracts.LocalTimestamp{Date: contracts.DateOf(instant), Time: contracts.TimeOfDayOf(instant)})
	default:
		Set(v, instant)
	}
	return nil
}

var leapSecond = regexp.MustCompile(`(:\d\d):60(\.\d+)?`)

func parseTime(t *wire.Type, v reflect.Value, text string) *wire.Fault {
	layout, expected := time.RFC3339, `an RFC 3339 timestamp with a zone, such as "2024-01-15T12:00:00Z"`
	switch t.Kind {
	case wire.KindDate:
		layout, expected = time.DateOnly, `a date such as "2024-01-15"`
	case wire.KindTime:
		layout, expected = time.TimeOnly, `a time such as "12:00:00"`
	case wire.KindLocalTimestamp:
		layout, expected = "2006-01-02T15:04:05", `a timestamp without a zone, such as "2024-01-15T12:00:00"`
	}
	instant, err := time.Parse(layout, text)
	if err != nil {
		// RFC 3339 also allows small letters, a space and a leap second. Java leaves out seconds that are zero.
		text = leapSecond.ReplaceAllString(strings.ToUpper(strings.Replace(text, " ", "T", 1)), "$1:59.999999")
		if strings.Count(text, ":") == 1 {
			layout = strings.TrimSuffix(layout, ":05")
		}
		if instant, err = time.Parse(layout, text); err != nil {
			return wire.Faultf("not %s", expected)
		}
	}
	return SetInstant(t, v, instant.Unix(), int64(instant.Nanosecond()))
}
