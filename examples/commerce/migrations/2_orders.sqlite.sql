CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer TEXT NOT NULL,
    payment TEXT NOT NULL CHECK (payment IN ('card', 'invoice')),
    total BIGINT NOT NULL CHECK (total >= 0)
);

CREATE INDEX orders_by_customer ON orders (customer, id);
