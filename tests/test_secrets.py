import pytest

from gitmem.core import secrets

# Made up, and put together here so that no scanner takes this file for a leak.
TAIL = "9fKq2" + "Zx7Lm4Pw8Rt1Vb6Nc3Hd5Jg0Ys2Ue7A"
PEM = "-----BEGIN OPENSSH " + f"PRIVATE KEY-----\n{TAIL}\n{TAIL}\n-----END OPENSSH PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *(("use {} there", prefix + TAIL) for prefix in ("sk-", "sk-ant-api03-", "ghp_", "xoxb-", "AIza", "hf_")),
        ("id {}", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("bot {}", "123456789:" + TAIL),
        ("jwt {}", f"eyJ{TAIL}.{TAIL}.{TAIL}"),
        ("export API_TOKEN={} first", "abcdefghij"),
        ("DB_PASSWORD='{}'", "two words"),
        ('{{"client_secret": "{}"}}', "a1b2c3d4e5"),
        ("**Password:** {}", "swordfish"),
        ("the wifi password is {} at home", "hunter2"),
        ("the password for the router is `{}`", "correct horse"),
        ("log in with password {} today", "Tr0ub4dor&3"),
        ("API key (prod) — {}", TAIL),
        ("The token they sent us was {}.", TAIL),
        ("Deploy key:\n```\n{}\n```", TAIL),
        ("postgres://admin:{}@db.example.org/x", "p@ss:word"),
        ("redis://:{}@localhost", "secret"),
        ("https://example.org/x?access_token={}", "abc123def456"),
        ("curl -H 'Authorization: Bearer {}'", "abc123def456"),
        ("curl -u admin:{} localhost", "letmein"),
        ("run --password {} now", "letmein"),
        ("Login: admin / {}", "letmein9"),
        ("| user | password |\n|---|---|\n| root | {} |", "letmein"),
        ("数据库密码：{}，别忘了", "abc12345"),
        ("Fact(db:password): {}", "hunter2"),
        ("SECRET={} set", "long" * 50),
        ("Пароль: {}", "qwerty"),
    ],
)
def test_credentials_are_taken_out(template, secret):
    text, found = secrets.scan("a.md", "first line\n" + template.format(secret))
    assert text == "first line\n" + template.format(secrets.REDACTED)
    assert [problem.line for problem in found] == [2 + template.split("{}")[0].count("\n")]
    assert secrets.scan("a.md", text) == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens: 4096, and the token limit is 200000",
        "The password is stored in the vault, and a password is required.",
        "Password: see the vault",
        "API_KEY=$OPENAI_API_KEY, token: <your token>, secret: ~/.config/secret.json",
        "Key decision: keep sk-learn-compatible-estimators",
        "first pass: done",
        "Fixed the token parser in commit 4b825dc642cb6eb9a060e54bf8d69288fbee4904",
        "ssh://git@example.org:22/x and https://example.org:8080/@ana",
        "Auth: OAuth2 with bearer authentication",
        "Decision(auth:oauth2-provider): Keycloak",
        "Fact(auth:password:policy): twelve characters",
        "Decision(auth:token): JWT-RS256",
        "Forward pass = one diagram, and feeToken = IERC20(address)",
        "primary key: customer_id2024",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert secrets.scan("a.md", text) == (text, [])


def test_a_private_key_goes_but_its_lines_stay():
    assert secrets.redact(f"a\n{PEM}\nb") == "a\n[redacted]\n\n\n\nb"
    assert TAIL not in secrets.redact(PEM.rpartition("\n")[0])


def test_a_credential_reaches_nothing_that_gitmem_writes_or_shows(ws):
    note = f"## With ghp_{TAIL}\n- Fact: deploy needs export API_TOKEN={TAIL}\n- Fact(sk-{TAIL}): a key\n\n{PEM}\n"
    path = ws.write("memory/2026-01-01.md", note)
    said = ws.commit()
    assert all(f"{path}:{line}: looks like a credential" in said for line in (1, 2, 3, 5))
    assert (ws.read(path), ws.entries()[0].text) == (note, "deploy needs export API_TOKEN=[redacted]")
    commands = [
        ["add", f"token={TAIL}", "--kind", "fact", "--tag", f"ghp_{TAIL}"],
        ["note", f"Fact: password: {TAIL}"],
        ["search", "deploy key", "--type", "chunk"],
        ["show", ws.entries()[0].id],
        ["get", path],
        ["status"],
    ]
    outputs = [said, *(str(ws.gitmem(*command)).partition("stdout=")[2] for command in commands)]
    outputs.append(ws.git("log", "-p", "--", ".", f":!{path}"))
    outputs += [file.read_bytes().decode("latin-1") for file in (ws.root / ".memory").rglob("*") if file.is_file()]
    assert not [output for output in outputs if TAIL[:12].lower() in output.lower()]
    ws.write(path, note + "\n- more\n")
    assert "credential" not in ws.commit()
