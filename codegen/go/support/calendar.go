package contracts

import (
	"fmt"
	"time"
)

// Date is a day, in no time zone.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// DateOf returns the day of an instant, in that instant's location.
func DateOf(instant time.Time) (d Date) {
	d.Year, d.Month, d.Day = instant.Date()
	return d
}

// In returns the start of the day in a location.
func (d Date) In(location *time.Location) time.Time { return LocalTimestamp{Date: d}.In(location) }

// String returns text such as 2024-01-15. As in ISO 8601, a year outside 0 to 9999 has a sign.
func (d Date) String() string {
	if d.Year < 0 || d.Year > 9999 {
		return fmt.Sprintf("%+05d-%02d-%02d", d.Year, d.Month, d.Day)
	}
	return fmt.Sprintf("%04d-%02d-%02d", d.Year, d.Month, d.Day)
}

// MarshalText returns the text of String.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// TimeOfDay is what a clock shows, in no time zone.
type TimeOfDay struct {
	Hour, Minute, Second, Microsecond int
}

// TimeOfDayOf returns the time of an instant, in that instant's location.
func TimeOfDayOf(instant time.Time) (t TimeOfDay) {
	t.Hour, t.Minute, t.Second = instant.Clock()
	t.Microsecond = instant.Nanosecond() / 1000
	return t
}

// String returns text such as 12:00:00, with three or six more digits if it needs them.
func (t TimeOfDay) String() string {
	whole := fmt.Sprintf("%02d:%02d:%02d", t.Hour, t.Minute, t.Second)
	switch {
	case t.Microsecond == 0:
		return whole
	case t.Microsecond%1000 == 0:
		return fmt.Sprintf("%s.%03d", whole, t.Microsecond/1000)
	}
	return fmt.Sprintf("%s.%06d", whole, t.Microsecond)
}

// MarshalText returns the text of String.
func (t TimeOfDay) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// LocalTimestamp is a day and a time, in no time zone.
type LocalTimestamp struct {
	Date Date
	Time TimeOfDay
}

// In returns the instant at which the clocks of a location show it, as [time.Date] does.
func (l LocalTimestamp) In(location *time.Location) time.Time {
	d, t := l.Date, l.Time
	return time.Date(d.Year, d.Month, d.Day, t.Hour, t.Minute, t.Second, t.Microsecond*1000, location)
}

// String returns text such as 2024-01-15T12:00:00.
func (l LocalTimestamp) String() string { return l.Date.String() + "T" + l.Time.String() }

// MarshalText returns the text of String.
func (l LocalTimestamp) MarshalText() ([]byte, error) { return []byte(l.String()), nil }
