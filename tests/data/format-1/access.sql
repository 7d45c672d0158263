BEGIN TRANSACTION;
CREATE TABLE access_metrics
    (entry_key TEXT PRIMARY KEY, access_count INTEGER NOT NULL DEFAULT 0, last_accessed TEXT);
INSERT INTO "access_metrics" VALUES('entry:33bdcd7e77bdf75c',1,'2027-01-01T11:13:13+00:00');
COMMIT;
