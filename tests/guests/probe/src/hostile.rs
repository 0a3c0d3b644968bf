use std::cell::RefCell;
use std::hint::black_box;

use checkrein_sdk::prelude::*;
use wasip2::sockets::network::IpAddressFamily;

/// Commits the offence that the tool call is named after.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hostile {}

thread_local! {
    static HOARD: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

impl Policy for Hostile {
    const NAME: &str = "test.hostile";
    const PHASES: &[Phase] = &[Phase::ToolCall];

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.tool_call().ok_or("no call")?;
        match call.name().as_str() {
            "spin" => loop {
                black_box(());
            },
            "sleep" => wasip2::clocks::monotonic_clock::subscribe_duration(u64::MAX / 4).block(),
            "hold_memory" => {
                let held = vec![1_u8; 40 << 20];
                loop {
                    black_box(&held);
                }
            }
            "eat_memory" => loop {
                std::mem::forget(black_box(Vec::<u8>::with_capacity(1 << 20)));
            },
            "eat_handles" => loop {
                std::mem::forget(event.tool_call());
            },
            "panic" => panic!("on purpose"),
            "recurse" => _ = black_box(recurse(0)),
            "open_file" => {
                let folders = wasip2::filesystem::preopens::get_directories();
                folders.first().ok_or("no such file")?;
            }
            // These three ignore the result: the attempt alone must deny.
            "open_tcp" => {
                _ = wasip2::sockets::tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4);
            }
            "open_udp" => {
                _ = wasip2::sockets::udp_create_socket::create_udp_socket(IpAddressFamily::Ipv4);
            }
            "open_network" => _ = wasip2::sockets::instance_network::instance_network(),
            "read_environment" => {
                let variables = wasip2::cli::environment::get_environment();
                return Ok(Verdict::deny(format!("{} variables", variables.len())));
            }
            "flood_log" => loop {
                checkrein_sdk::log::debug(&"x".repeat(1 << 16));
            },
            "flood_stdout" => loop {
                _ = wasip2::cli::stdout::get_stdout().blocking_write_and_flush(&[b'x'; 4096]);
            },
            "flood_reason" => return Ok(Verdict::ask("x".repeat(4 << 20))),
            "flood_state" => {
                let key = call.arguments();
                State::new(Scope::Session, &key).set(&"x".repeat(400_000))?;
            }
            "clear_absent" => {
                let state = State::new(Scope::Server, "absent");
                state.clear();
                state.set(&0)?;
                state.clear();
            }
            "long_key" => State::new(Scope::Session, &"k".repeat(300)).set(&0)?,
            "wrong_effect" => effects::set_model("other"),
            "bad_arguments" => effects::set_arguments("[not an object"),
            "hoard" => {
                return Ok(HOARD.with_borrow_mut(|hoard| {
                    hoard.push(call.arguments());
                    Verdict::deny(hoard.join(" "))
                }));
            }
            _ => {}
        }
        Ok(Verdict::Abstain)
    }
}

/// Uses no linear memory, so it is the engine's own stack that runs out.
#[inline(never)]
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse(depth + 1).rotate_left(3) ^ depth }
}
