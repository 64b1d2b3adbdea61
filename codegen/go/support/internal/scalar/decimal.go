package scalar

import (
	"math/big"
	"reflect"
	"strconv"
	"strings"

	"contracts/internal/wire"

	"github.com/shopspring/decimal"
)

// MaxPrecision is the most digits that a contract's decimal has.
const MaxPrecision = 38

var powers = func() (powers [MaxPrecision + 1]*big.Int) {
	for exponent := range powers {
		powers[exponent] = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
	}
	return powers
}()

func tooLarge(t *wire.Type) *wire.Fault {
	return wire.Faultf("decimal(%d, %d) holds %d digit(s) before the point", t.Precision, t.Scale, t.Precision-t.Scale)
}

func tooPrecise(t *wire.Type) *wire.Fault {
	return wire.Faultf("decimal(%d, %d) holds %d digit(s) after the point, and never rounds", t.Precision, t.Scale, t.Scale)
}

// SetUnscaled takes a decimal in two's complement, whose scale is at most MaxPrecision.
func SetUnscaled(t *wire.Type, v reflect.Value, bytes []byte, scale int) *wire.Fault {
	// Some writers pad with sign bytes.
	for len(bytes) > 1 && int8(bytes[0]) == int8(bytes[1])>>7 {
		bytes = bytes[1:]
	}
	if len(bytes) > 16 {
		return tooLarge(t)
	}
	unscaled := new(big.Int).SetBytes(bytes)
	if len(bytes) > 0 && int8(bytes[0]) < 0 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	if scale < t.Scale {
		unscaled.Mul(unscaled, powers[t.Scale-scale])
	} else if scale > t.Scale {
		if _, lost := unscaled.QuoRem(unscaled, powers[scale-t.Scale], new(big.Int)); lost.Sign() != 0 {
			return tooPrecise(t)
		}
	}
	if unscaled.CmpAbs(powers[t.Precision]) >= 0 {
		return tooLarge(t)
	}
	Set(v, decimal.NewFromBigInt(unscaled, int32(-t.Scale)))
	return nil
}

// parseDecimal counts the digits before it computes, since the library would try to expand 1e1000000000.
func parseDecimal(t *wire.Type, v reflect.Value, text string) *wire.Fault {
	var exponent int64
	var err error
	if at := max(strings.IndexByte(text, 'e'), strings.IndexByte(text, 'E')); at >= 0 {
		exponent, err = strconv.ParseInt(text[at+1:], 10, 32)
		text = text[:at]
	}
	text, negative := strings.CutPrefix(text, "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	whole, fraction, _ := strings.Cut(text, ".")
	all := whole + fraction
	if err != nil || all == "" || strings.ContainsFunc(all, isNoDigit) {
		return wire.Faultf(`not a decimal number such as "-12.50"`)
	}
	digits := strings.TrimRight(all, "0")
	zeros := exponent + int64(t.Scale+len(all)-len(digits)-len(fraction))
	digits = strings.TrimLeft(digits, "0")
	switch length := int64(len(digits)) + zeros; {
	case digits == "":
		Set(v, decimal.New(0, int32(-t.Scale)))
	case zeros < 0:
		return tooPrecise(t)
	case length > int64(t.Precision):
		return tooLarge(t)
	case length <= 18:
		unscaled, _ := strconv.ParseInt(digits, 10, 64)
		if negative {
			unscaled = -unscaled
		}
		Set(v, decimal.New(unscaled*powers[zeros].Int64(), int32(-t.Scale)))
	default:
		unscaled, _ := new(big.Int).SetString(digits, 10)
		if negative {
			unscaled.Neg(unscaled)
		}
		Set(v, decimal.NewFromBigInt(unscaled.Mul(unscaled, powers[zeros]), int32(-t.Scale)))
	}
	return nil
}

func isNoDigit(c rune) bool { return c < '0' || c > '9' }
