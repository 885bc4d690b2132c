// Opens what the server sent with libraries that share no code with it: `node alert-receiver.js push|webhook`, with JSON on stdin.
import { createECDH } from "node:crypto";
import { json } from "node:stream/consumers";
import ece from "http_ece";
import { Webhook } from "standardwebhooks";

const { body, headers, privateKey, secret } = await json(process.stdin);
const bytes = Buffer.from(body, "base64");

if (process.argv[2] === "push") {
  const keys = createECDH("prime256v1");
  keys.setPrivateKey(privateKey, "base64");
  process.stdout.write(ece.decrypt(bytes, { version: "aes128gcm", privateKey: keys, authSecret: Buffer.from(secret, "base64") }));
} else {
  process.stdout.write(JSON.stringify(new Webhook(secret).verify(bytes.toString(), headers)));
}
