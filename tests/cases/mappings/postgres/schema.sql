CREATE EXTENSION citext;
CREATE TYPE state AS ENUM ('DRAFT', 'OPEN', 'CLOSED');
CREATE TYPE tone AS ENUM ('open', 'closed');
CREATE TABLE country (code char(2) PRIMARY KEY, name text NOT NULL);
CREATE TABLE brand (id bigint PRIMARY KEY, name text NOT NULL, country_code char(2) NOT NULL REFERENCES country, rank real);
CREATE TABLE item (
    id bigint PRIMARY KEY,
    tenant integer NOT NULL,
    sku text NOT NULL,
    barcode text UNIQUE,
    name text NOT NULL,
    note text,
    email citext NOT NULL,
    small smallint NOT NULL,
    quantity integer NOT NULL,
    price numeric(10, 2) NOT NULL,
    cost numeric(12, 4) NOT NULL,
    amount numeric NOT NULL,
    discount numeric(10, 2),
    weight real NOT NULL,
    ratio double precision NOT NULL,
    active boolean NOT NULL,
    token uuid NOT NULL,
    photo bytea NOT NULL,
    listed_on date NOT NULL,
    opens time NOT NULL,
    created_at timestamptz NOT NULL,
    seen_at timestamptz(3) NOT NULL,
    local_at timestamp NOT NULL,
    state state NOT NULL,
    tone tone NOT NULL,
    labels text[] NOT NULL,
    sizes bigint[],
    data jsonb NOT NULL,
    address inet NOT NULL,
    "interval" integer NOT NULL,
    "user" text NOT NULL,
    "group" text NOT NULL,
    "end" date NOT NULL,
    "Unit Price" integer NOT NULL,
    brand_id bigint NOT NULL REFERENCES brand,
    maker_id bigint REFERENCES brand,
    parent_id bigint REFERENCES item,
    terms tsvector NOT NULL DEFAULT 'red lamp',
    UNIQUE (tenant, sku)
);
CREATE TABLE tag (id integer PRIMARY KEY, name text NOT NULL UNIQUE, color text NOT NULL);
CREATE TABLE item_tag (item_id bigint NOT NULL REFERENCES item, tag_id integer NOT NULL REFERENCES tag, PRIMARY KEY (item_id, tag_id));
CREATE TABLE title (item_id bigint NOT NULL, locale text NOT NULL, words text NOT NULL, PRIMARY KEY (item_id, locale));
CREATE TABLE review (id bigint PRIMARY KEY, item_id bigint NOT NULL REFERENCES item, stars smallint NOT NULL, body text, paid numeric(10, 2) NOT NULL);
CREATE TABLE visit (item_id bigint NOT NULL, page text NOT NULL, detail json NOT NULL);
CREATE TABLE "user" (id integer PRIMARY KEY, name text NOT NULL);
CREATE TABLE "order" (id integer PRIMARY KEY, user_id integer NOT NULL, "select" text NOT NULL);
CREATE SCHEMA sales;
CREATE TABLE sales."Order Details" ("Id" integer PRIMARY KEY, order_id integer NOT NULL);
CREATE VIEW cheap AS SELECT * FROM item;
CREATE TABLE shelf (id integer PRIMARY KEY, name text NOT NULL, brand_id bigint NOT NULL);
ALTER TABLE shelf RENAME COLUMN name TO label;
