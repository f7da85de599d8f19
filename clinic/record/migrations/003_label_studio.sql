-- One row: the project in Label Studio, and how the sync with it stands.
CREATE TABLE studio_project (
    id INTEGER PRIMARY KEY DEFAULT 1,
    installation VARCHAR NOT NULL,
    -- Label Studio reuses ids, so a project is known by its id and its time of creation.
    project_id BIGINT,
    project_created_at TIMESTAMPTZ,
    labels JSON NOT NULL DEFAULT '[]',
    invitation VARCHAR,
    -- By Label Studio's clock.
    pulled_until TIMESTAMPTZ,
    compared_at TIMESTAMPTZ,
    synced_at TIMESTAMPTZ,
    failing_since TIMESTAMPTZ,
    error VARCHAR
);

INSERT INTO studio_project (installation) VALUES (uuid()::VARCHAR);

-- A photo chosen for annotators. With no visit_id, the row outlives its visit until its task is deleted too.
CREATE TABLE studio_tasks (
    photo_id BIGINT PRIMARY KEY,
    key VARCHAR NOT NULL,
    purpose VARCHAR NOT NULL,
    chosen_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    state VARCHAR NOT NULL DEFAULT 'sending',
    task_id BIGINT,
    -- By Label Studio's clock.
    changed_at TIMESTAMPTZ,
    note VARCHAR
);
