CREATE TABLE order_items (
    order_id BIGINT NOT NULL REFERENCES orders,
    line BIGINT NOT NULL,
    sku TEXT NOT NULL REFERENCES products,
    quantity BIGINT NOT NULL CHECK (quantity > 0),
    PRIMARY KEY (order_id, line)
);
