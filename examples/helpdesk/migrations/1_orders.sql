CREATE TABLE orders (
    tenant TEXT NOT NULL,
    number BIGINT NOT NULL,
    customer TEXT NOT NULL,
    item TEXT NOT NULL,
    paid_cents BIGINT NOT NULL,
    refunded_cents BIGINT NOT NULL DEFAULT 0 CHECK (refunded_cents BETWEEN 0 AND paid_cents),
    PRIMARY KEY (tenant, number)
);

CREATE INDEX orders_by_customer ON orders (tenant, customer);

CREATE TABLE payouts (
    tenant TEXT NOT NULL,
    order_number BIGINT NOT NULL,
    cents BIGINT NOT NULL CHECK (cents > 0),
    approved_by TEXT,
    FOREIGN KEY (tenant, order_number) REFERENCES orders (tenant, number)
);
