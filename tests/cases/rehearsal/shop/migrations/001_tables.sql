CREATE TABLE brand (
    id   integer NOT NULL PRIMARY KEY,
    name varchar(80) NOT NULL
);

CREATE TABLE tax (
    id   integer NOT NULL PRIMARY KEY,
    name varchar(80) NOT NULL
);

CREATE TABLE item (
    id          integer NOT NULL PRIMARY KEY,
    name        varchar(100) NOT NULL,
    description varchar(200),
    sidebar     varchar(200),
    colour      varchar(30),
    price       decimal(10, 2) NOT NULL,
    cost        decimal(10, 2) NOT NULL,
    cents       integer NOT NULL,
    published   boolean NOT NULL,
    listed_on   date NOT NULL,
    note        varchar(200),
    brand_id    integer NOT NULL,
    tax_id      integer,
    CONSTRAINT item_brand FOREIGN KEY (brand_id) REFERENCES brand (id) ON DELETE CASCADE,
    CONSTRAINT item_tax FOREIGN KEY (tax_id) REFERENCES tax (id)
);

CREATE TABLE label (
    id      integer NOT NULL PRIMARY KEY,
    item_id integer NOT NULL,
    word    varchar(40) NOT NULL,
    FOREIGN KEY (item_id) REFERENCES item (id) ON DELETE CASCADE
);

CREATE TABLE stock (
    item_id integer NOT NULL PRIMARY KEY,
    on_hand integer NOT NULL,
    FOREIGN KEY (item_id) REFERENCES item (id) ON DELETE CASCADE
);

CREATE TABLE visit (
    id   integer NOT NULL PRIMARY KEY,
    path varchar(200)
);
