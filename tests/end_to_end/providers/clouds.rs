//! Bedrock and Vertex with their clouds' own credentials. One server on loopback plays the model, the
//! service that gives tokens and the metadata service.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::harness::{Ran, Site, assert_says, finish, repository, text};
use crate::support::loopback::serve;

const CLAUDE: &str = "us.anthropic.claude-haiku-4-5-20251001-v1:0";
const GEMINI: &str = "gemini-3.8-flash";

struct Cloud {
    url: String,
    site: Site,
    /// Each with its `url`, `headers` and `body`.
    requests: Arc<Mutex<Vec<Value>>>,
    _runtime: Runtime,
}

impl Cloud {
    /// Its models refuse each request, and quote the headers as AWS does.
    fn start() -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        let answer = async move |uri: Uri, headers: HeaderMap, body: String| {
            let headers = Value::from_iter(
                headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())),
            );
            let url = format!("http://{}{uri}", text(&headers["host"]));
            seen.lock().unwrap().push(json!({"url": url, "headers": headers, "body": body}));
            let role = json!({"Code": "Success", "AccessKeyId": "ROLEKEY", "SecretAccessKey": "role-secret", "Token": "role-token", "Expiration": "2099-01-01T00:00:00Z"});
            match uri.path() {
                "/latest/api/token" | "/latest/meta-data/iam/security-credentials/" => {
                    (StatusCode::OK, "role".into())
                }
                "/latest/meta-data/iam/security-credentials/role" => {
                    (StatusCode::OK, role.to_string())
                }
                path if path.ends_with("/token") => (
                    StatusCode::OK,
                    json!({"access_token": "google-token", "expires_in": 3600}).to_string(),
                ),
                _ => (
                    StatusCode::FORBIDDEN,
                    json!({"message": format!("Refused: {headers}")}).to_string(),
                ),
            }
        };
        let (url, runtime) = serve(Router::new().fallback(answer));
        Self { url, site: Site::new(""), requests, _runtime: runtime }
    }

    /// Calls a model at a provider with these settings. This server is both metadata services, and the proxy
    /// for every other address, so nothing can leave the machine.
    fn call(&self, settings: &str, model: &str, variables: &[(&str, &str)]) -> Ran {
        self.requests.lock().unwrap().clear();
        self.site.write(
            "c.yaml",
            format!("llm: {{providers: [{{id: p, base_url: '{}', kind: {settings}}}]}}", self.url),
        );
        let mut run = self.site.checkrein(&[
            "run",
            "-c",
            "../c.yaml",
            "--json",
            "--agent",
            "native-llm",
            "--model",
            model,
            "Hé.",
        ]);
        run.env("AWS_EC2_METADATA_SERVICE_ENDPOINT", &self.url)
            .env("GCE_METADATA_HOST", self.url.trim_start_matches("http://"));
        run.env("HTTPS_PROXY", &self.url).env("HTTP_PROXY", &self.url);
        finish(run.envs(variables.iter().copied()), "")
    }

    fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }

    fn authorization(&self) -> String {
        text(&self.requests().last().unwrap()["headers"]["authorization"])
    }
}

#[test]
#[ignore = "needs Python with the botocore package"]
fn bedrock_gets_the_signature_that_awss_own_library_makes() {
    let cloud = Cloud::start();
    let variables = [
        ("AWS_ACCESS_KEY_ID", "OWNKEY"),
        ("AWS_SECRET_ACCESS_KEY", "own-secret"),
        ("AWS_SESSION_TOKEN", "own/token+"),
        ("AWS_REGION", "eu-west-1"),
    ];
    let ran = cloud.call("bedrock", CLAUDE, &variables);
    assert_says(&ran.ended(1, "failed"), "Refused");
    assert!(!(ran.stdout + &ran.stderr).contains("own/token"));
    let mut check = cloud.site.program("python3");
    check.arg(repository("tests/sdks/aws_signature.py")).envs(variables);
    finish(&mut check, cloud.requests()[0].to_string()).said(&cloud.authorization());
}

#[test]
fn a_named_profile_wins_over_the_environment() {
    let cloud = Cloud::start();
    cloud.site.write(
        "home/.aws/credentials",
        "\u{feff}[work]\r\naws_access_key_id = WORKKEY\r\naws_secret_access_key = s\r\n",
    );
    cloud.call(
        "bedrock, region: us-east-1, profile: work",
        CLAUDE,
        &[("AWS_ACCESS_KEY_ID", "OWNKEY"), ("AWS_SECRET_ACCESS_KEY", "s")],
    );
    assert!(cloud.authorization().contains("Credential=WORKKEY/"), "{}", cloud.authorization());
}

#[test]
fn a_metadata_service_is_asked_only_if_the_entry_says_so() {
    let cloud = Cloud::start();
    for (settings, model, expected) in [
        ("bedrock, region: us-east-1", CLAUDE, "Credential=ROLEKEY/"),
        ("vertex, project: a", GEMINI, "Bearer google-token"),
    ] {
        assert_says(
            &cloud.call(settings, model, &[]).ended(1, "failed"),
            "`metadata_service: true`",
        );
        assert_eq!(cloud.requests(), [] as [Value; 0]);

        let ran = cloud.call(&format!("{settings}, metadata_service: true"), model, &[]);
        assert!(cloud.authorization().contains(expected), "{:?}", cloud.requests());
        assert!(
            !["role-token", "google-token"]
                .iter()
                .any(|it| ran.stdout.contains(it) || ran.stderr.contains(it))
        );
    }
}

#[test]
fn a_missing_region_or_project_is_named_before_anything_is_sent() {
    let cloud = Cloud::start();
    cloud.call("bedrock", CLAUDE, &[]).refused("set AWS_REGION");
    cloud.call("bedrock", CLAUDE, &[("AWS_REGION", "example.com/")]).refused("needs a region");
    cloud.call("vertex", GEMINI, &[]).refused("set GOOGLE_CLOUD_PROJECT");
}

#[test]
#[ignore = "needs openssl"]
fn vertex_gets_a_token_for_a_service_accounts_signed_claim() {
    let cloud = Cloud::start();
    let openssl = |args: &str| finish(cloud.site.program("openssl").args(args.split(' ')), "");
    openssl("genrsa -out ../key.pem 2048").said("");
    let account = json!({"type": "service_account", "client_email": "robot@example.com", "private_key": cloud.site.read("key.pem"), "token_uri": format!("{}/token", cloud.url)});
    let settings = "vertex, project: a, credentials_file: account.json";
    assert_says(
        &cloud.call(settings, GEMINI, &[]).ended(1, "failed"),
        "account.json cannot be read",
    );
    cloud.site.write("account.json", format!("\u{feff}{account}"));
    cloud.call(settings, GEMINI, &[]).ended(1, "failed");
    assert_eq!(cloud.authorization(), "Bearer google-token");

    let form = text(&cloud.requests()[0]["body"]);
    let (claim, signature) = form
        .split('&')
        .find_map(|it| it.strip_prefix("assertion="))
        .unwrap()
        .rsplit_once('.')
        .unwrap();
    cloud.site.write("claim", claim);
    cloud.site.write("signature", BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap());
    openssl("dgst -sha256 -prverify ../key.pem -signature ../signature ../claim")
        .said("Verified OK");
}
