module contracts

go 1.26

require (
	github.com/google/uuid v1.6.0
	github.com/shopspring/decimal v1.6.0
	github.com/twmb/avro v1.9.1
	google.golang.org/protobuf v1.36.12
)
