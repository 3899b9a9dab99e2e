// The codec: the log's format, as pure functions over bytes.

import type { Tools, Ref } from "../engine/engine.js";
import type { Codec, Encoder } from "../types/codec.js";
import { eventTexts } from "../values/checks.js";

export function codecOf(tools: Ref<"Host", Tools>): Codec {
  const host = tools.withRaw(true);
  return {
    encoder: (after) => encoderOf(host.call("encoder", { after })),
    decoder() {
      const decoder = host.call("decoder");
      return {
        push: (bytes) => decoder.call("decode", { bytes }),
        finish: () => decoder.call("finishDecoding"),
      };
    },
    decodeTail(bytes, offset) {
      const tail = host.call("decodeTail", { bytes, offset });
      return { ...tail, unterminated: bytes.slice(bytes.length - tail.unterminated) };
    },
    recover: (bytes) => ({
      ...host.call("recover", { bytes }),
      encoder: encoderOf(host.call("encoderAtEnd", { bytes })),
    }),
    seek: (bytes, after) => host.call("seek", { bytes, after }),
    isArchive: (bytes) => host.call("isArchive", { bytes }),
    validateSessionId(id) {
      host.call("validateSessionId", { id });
    },
    sessionIdFromText: (text) => host.call("encodeSessionId", { text }),
  };
}

function encoderOf(encoder: Ref<"Encoder", Tools>): Encoder {
  return {
    push: (events, ts) => encoder.call("encode", { events: eventTexts(events, true), ts }),
    take: () => encoder.call("takeEncoded"),
  };
}
