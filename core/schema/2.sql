-- Every result gets its cause. cause_of_result is defined in core/store/store.c.

ALTER TABLE replays ADD COLUMN cause TEXT;

UPDATE replays SET cause = cause_of_result(result);
UPDATE replays SET result = json_set(result, '$.cause', cause) WHERE json_valid(result);
