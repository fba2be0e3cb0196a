//! Names, keys, addresses and the catalog. Nothing here is sent anywhere but to the scripted server.

use harness::llm::{BaseUrl, Catalog, Effort, Options, default_model};
use tempfile::TempDir;

use super::conversation::{Conversation, model};
use crate::scripted::{Reply, Scripted};

fn catalog(yaml: &str) -> Result<Catalog, String> {
    let dir = TempDir::new().unwrap();
    std::fs::write(dir.path().join("models.yaml"), yaml).unwrap();
    Catalog::load(Some(dir.path())).map_err(|error| error.to_string())
}

#[test]
fn the_key_that_is_set_picks_a_model_whose_price_is_known() {
    let catalog = catalog("").unwrap();
    for provider in ["anthropic", "openai", "openrouter", "gemini", "deepseek"] {
        let key = format!("{}_API_KEY", provider.to_uppercase());
        let spec = default_model(&|name| Some(if name == key { "key" } else { " " }.into())).unwrap();
        let facts = catalog.facts(&spec).unwrap();
        assert!(spec.starts_with(provider) && facts.price.is_some() && facts.vision, "{spec} {facts:?}");
    }
    assert!(default_model(&|_| None).unwrap_err().to_string().contains("ANTHROPIC_API_KEY, OPENAI_API_KEY"));
}

#[test]
fn a_wrong_set_up_says_what_to_do() {
    let catalog = catalog("").unwrap();
    for (spec, env, advice) in [
        ("gpt-6", vec![], "write provider/name"),
        ("openai/", vec![], "write provider/name"),
        ("openai/m", vec![("ANTHROPIC_API_KEY", "key")], "set OPENAI_API_KEY"),
        ("compatible/m", vec![("OPENAI_BASE_URL", "http://127.0.0.1:1")], "pass --base-url"),
        ("openai/m", vec![("OPENAI_API_KEY", "secret\nkey")], "OPENAI_API_KEY holds a character"),
        ("openai/m", vec![("OPENAI_BASE_URL", "localhost:8080")], "is not an http:// or https:// address"),
        ("openai/m", vec![("OPENAI_BASE_URL", "http://me:secret@localhost")], "put a key in OPENAI_API_KEY"),
        ("openai/m", vec![("OPENAI_BASE_URL", "https://openrouter.ai/api/v1")], "name the model openrouter/NAME"),
        ("openai/m", vec![("OPENAI_BASE_URL", "http://api.openai.com/v1")], "use https://"),
    ] {
        let error = model(spec, &Options::default(), &env, &catalog).unwrap_err().to_string();
        assert!(error.contains(advice) && !error.contains("secret"), "{error}");
    }
    let options = Options { effort: Some(Effort::High), ..Options::default() };
    let error =
        model("ollama/m", &options, &[], &self::catalog("ollama/m: { reasoning: false }").unwrap()).unwrap_err();
    assert!(error.to_string().contains("leave the effort out"));
}

#[test]
fn each_key_goes_only_to_its_own_providers_address() {
    let (local, anthropic, ollama) = (Scripted::start(), Scripted::start(), Scripted::start());
    let specs = ["anthropic/m", "ollama/m", "compatible/m"];
    let options = Options { base_url: Some(BaseUrl::new(&local.url(), &specs).unwrap()), ..Options::default() };
    let (anthropic_url, ollama_host) = (anthropic.url() + "/v1/", ollama.url().replace("http://", ""));
    let env = [
        ("ANTHROPIC_API_KEY", "private-anthropic"),
        ("ANTHROPIC_BASE_URL", &anthropic_url),
        ("OLLAMA_HOST", &ollama_host),
        ("OPENAI_API_KEY", "private-openai"),
        ("OPENAI_ORG_ID", "private-organisation"),
    ];
    for (spec, server, secrets) in
        [(specs[0], &anthropic, vec![env[0].1]), (specs[1], &ollama, vec![]), (specs[2], &local, vec![])]
    {
        let model = model(spec, &options, &env, &catalog("").unwrap()).unwrap();
        Conversation { model, ..Conversation::new(spec) }.ask(Reply::empty()).finish();
        let requests = server.requests("m");
        let sent: Vec<_> = requests[0].headers.values().filter(|value| value.contains("private")).collect();
        assert_eq!(sent, secrets);
    }
}

#[test]
fn one_base_url_for_two_vendors_is_refused() {
    let error = BaseUrl::new("http://127.0.0.1:1", &["anthropic/a", "openai/b"]).unwrap_err();
    assert!(error.to_string().contains("ambiguous"));
}

#[test]
fn the_users_file_overrides_the_catalog_field_by_field() {
    let catalog = catalog("anthropic/claude-opus-5-6: { context: 5000 }\nollama/m: { price: { input: 0, output: 0 } }");
    let facts = |spec| catalog.as_ref().unwrap().facts(spec).unwrap();
    for spec in
        ["anthropic/claude-opus-5-6", "anthropic/claude-opus-5-6-20261101", "openrouter/anthropic/claude-opus-5.6"]
    {
        assert_eq!((facts(spec).context, facts(spec).price.unwrap().output), (5000, 20.0), "{spec}");
    }
    assert_eq!(facts("ollama/m").price.unwrap().output, 0.0);
    for spec in ["ollama/other", "compatible/claude-opus-5-6", "anthropic/claude-opus-5-6-pro"] {
        assert_eq!((facts(spec).price, facts(spec).listed), (None, false), "{spec}");
    }
}

#[test]
fn a_name_with_any_date_has_the_entry_of_its_undated_one() {
    let catalog = catalog("").unwrap();
    for date in ["20241120", "2024-08-06", "2024-11-20"] {
        assert_eq!(catalog.facts(&format!("openai/gpt-4o-{date}")).unwrap(), catalog.facts("openai/gpt-4o").unwrap());
    }
}

#[test]
fn a_mistake_in_the_users_file_is_refused_with_its_place() {
    for (yaml, cause) in [
        ("ollama/m: { contex: 1 }", "models.yaml:1:13"),
        ("ollama/m: { context: 0 }", "nonzero"),
        ("ollama/m: { price: { input: 1 } }", "missing field `output`"),
        ("ollama/m: { price: { input: -1, output: 1 } }", "numbers from 0 up"),
        ("ollama/m: { price: { input: 1, output: .nan } }", "numbers from 0 up"),
        ("m: { context: 1 }", "write provider/name"),
    ] {
        let error = catalog(yaml).unwrap_err();
        assert!(error.contains("models.yaml") && error.contains(cause), "{error}");
    }
}
