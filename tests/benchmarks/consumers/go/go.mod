module benchmark

go 1.26

require (
	contracts v0.0.0
	github.com/bufbuild/protocompile v0.14.1
	github.com/shopspring/decimal v1.6.0
	github.com/twmb/avro v1.9.1
	google.golang.org/protobuf v1.36.12
)

require (
	github.com/google/uuid v1.6.0 // indirect
	golang.org/x/sync v0.8.0 // indirect
)

replace contracts => ../generated/go
