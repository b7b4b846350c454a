-- Texts are JSON, as users' values are. A deep child's id outgrows an index key, so only a beginning is indexed.
CREATE TABLE all_audit (
    id uuid NOT NULL,  -- the same for each commit of one request
    at bigint NOT NULL,
    actor text COLLATE "C" NOT NULL,
    on_behalf_of text,
    action text COLLATE "C" NOT NULL,
    target text COLLATE "C" NOT NULL,
    note text,
    position bigint GENERATED ALWAYS AS IDENTITY,
    namespace integer NOT NULL DEFAULT current_namespace(),
    PRIMARY KEY (id, namespace)
);
CREATE INDEX audit_in_order ON all_audit (namespace, position);
CREATE INDEX audit_by_actor ON all_audit (namespace, left(actor, 300), position);
CREATE INDEX audit_by_action ON all_audit (namespace, action, position);
CREATE INDEX audit_by_target ON all_audit (namespace, left(target, 300), position);

ALTER TABLE all_definition ADD COLUMN owner text;

ALTER TABLE all_wait ADD COLUMN assignee text COLLATE "C";  -- its digest
CREATE INDEX wait_by_assignee ON all_wait (assignee, position) WHERE assignee IS NOT NULL;
