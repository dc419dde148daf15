wiring::StackLiteral {
    id: "Ai",
    owner: "shop::ai",
    digest: wiring::Digest::literal(
        "cbce88a3ee11dca0ac3bba38df8f72201a0f02f045e01cc393be10d519bc59ba",
    ),
    installations: &[
        wiring::InstallationLiteral {
            id: "shop::Clock",
            version: "0.2.0",
            legacy: true,
            package_digest: wiring::Digest::literal(
                "fee1160155d38f6ae2a0ccb9c8b3d17f60bfda1e9769620b12077bb41101fbde",
            ),
            digest: wiring::Digest::literal(
                "56a22aef3482c8a33788339cc9dc4d03fc547a9b9ca2ce7027ebdcf346b3ba5b",
            ),
            ..wiring::InstallationLiteral::DEFAULT
        },
        wiring::InstallationLiteral {
            id: "store",
            version: "1.0.0",
            package_digest: wiring::Digest::literal(
                "6c595447eb081ef26d3980d29dc961e8acfb19b324c851bf2518fcb1524ee5cb",
            ),
            digest: wiring::Digest::literal(
                "90fa177217f73d82624a19d41e8c0d3d9a6869f311e3985968800c5e2814deeb",
            ),
            resources: &["pool"],
            ..wiring::InstallationLiteral::DEFAULT
        },
        wiring::InstallationLiteral {
            id: "inference",
            version: "0.3.4",
            package_digest: wiring::Digest::literal(
                "48115628ec0d6770430a6ebbc76ad04cf1a2be41edfc566f72769083cb75ea68",
            ),
            digest: wiring::Digest::literal(
                "cfd3f30f7c276418c3923aa50b5d6f5ad9aeaabbddb6e7943146b310e4fe77f8",
            ),
            depends_on: &["store"],
            contracts: &[("models", "2.1.0")],
            services: &["inference"],
            operations: &["inference.complete", "inference.embed"],
            actions: &["models.unload"],
            resources: &["client"],
            agent_extensions: &["selector", "meter"],
            metadata: &[
                ("tags", wiring::Literal::List(&[
                    wiring::Literal::Text("größe \"x\"\n"),
                    wiring::Literal::Null,
                ])),
            ],
            forms: &[
                wiring::FormLiteral {
                    form: "limits",
                    name: None,
                    arguments: &[
                        ("timeout", wiring::Literal::Text("30s")),
                        ("tokens", wiring::Literal::Integer(512)),
                    ],
                    ..wiring::FormLiteral::DEFAULT
                },
                wiring::FormLiteral {
                    form: "model",
                    name: Some("fast"),
                    arguments: &[
                        ("id", wiring::Literal::Text("small")),
                        ("provider", wiring::Literal::Text("local")),
                        ("stop", wiring::Literal::List(&[wiring::Literal::Text("b"), wiring::Literal::Text("a")])),
                        ("stream", wiring::Literal::Flag(true)),
                    ],
                    ..wiring::FormLiteral::DEFAULT
                },
                wiring::FormLiteral {
                    form: "provider",
                    name: Some("local"),
                    arguments: &[
                        ("base_url", wiring::Literal::Text("http://127.0.0.1:8081/v1")),
                    ],
                    ..wiring::FormLiteral::DEFAULT
                },
            ],
            compiled: &[
                ("first", wiring::Literal::Map(&[("form", wiring::Literal::Text("limits"))])),
            ],
            ..wiring::InstallationLiteral::DEFAULT
        },
    ],
    ..wiring::StackLiteral::DEFAULT
}
