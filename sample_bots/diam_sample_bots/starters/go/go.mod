module bot

go 1.24

require (
	github.com/pebbe/zmq4 v1.4.0
	github.com/shamaton/msgpack/v3 v3.3.0
)
