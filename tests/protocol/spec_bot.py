"""A bot that follows protocol/SPEC.md, with only pyzmq and msgpack."""

import os
import random

import msgpack
import zmq

socket = zmq.Context().socket(zmq.REQ)
socket.connect(os.environ["DIAM_ENDPOINT"])
socket.send(msgpack.packb({"type": "hello", "protocol": 1, "token": os.environ["DIAM_TOKEN"]}))
while (message := msgpack.unpackb(socket.recv()))["type"] != "quit":
    reply = {"type": "ok", "id": message["id"]}
    if message["type"] == "start":
        random.seed(message["seed"])
    elif message["type"] == "turn":
        reply |= {"type": "move", "move": random.choice(message["legal_moves"])}
    socket.send(msgpack.packb(reply))
