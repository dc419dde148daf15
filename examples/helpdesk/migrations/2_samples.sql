INSERT INTO orders (tenant, number, customer, item, paid_cents) VALUES
    ('north', 1, 'ada', 'copper kettle', 24000),
    ('north', 2, 'ada', 'tea towel', 900),
    ('north', 3, 'bob', 'pepper mill', 4500),
    ('south', 1, 'ada', 'stone mortar', 18000);
