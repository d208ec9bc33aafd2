PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE calls (key TEXT PRIMARY KEY, reply TEXT NOT NULL);
INSERT INTO "calls" VALUES('edfc362073c0422033973913f80fd556e8ec6f0d1c2af3c7304c07b31eeef175','{"probabilities": [0.75, 0.25], "prompt_tokens": 2, "completion_tokens": 1, "reason": null}');
INSERT INTO "calls" VALUES('6ce545aeb1e3a84a57d0811f8904f11c4e9e8da50e59e002290df85f57d69fc6','{"text": "Hello.", "prompt_tokens": 2, "completion_tokens": 1, "cut_off": false}');
INSERT INTO "calls" VALUES('3a2481448b79ac7e100e92295dddb93f0b9a63ed5bc09e008dd75de98c1fdf7a','{"logits": [-1.2995800971984863], "tokens": 5, "truncated": false}');
COMMIT;
