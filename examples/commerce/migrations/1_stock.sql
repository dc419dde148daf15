CREATE TABLE products (
    sku TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    price BIGINT NOT NULL CHECK (price >= 0),
    -- All that ever came in. Each unit is available, reserved or sold.
    received BIGINT NOT NULL,
    available BIGINT NOT NULL CHECK (available >= 0)
);

CREATE TABLE reservations (
    id TEXT NOT NULL,
    sku TEXT NOT NULL REFERENCES products,
    quantity BIGINT NOT NULL CHECK (quantity > 0),
    -- In milliseconds since 1970.
    made_at BIGINT NOT NULL,
    PRIMARY KEY (id, sku)
);
