use std::net::{TcpListener, UdpSocket};

use checkrein_sandbox::{Command, Sandbox};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};

use crate::machine::{Machine, Mode, argv, has_gap, helper, run};

in_modes!([docker, podman, bubblewrap, namespaces, landlock, bare]:
    commands_reach_the_gateway_at_the_same_time,
    the_gateway_sees_a_hang_up,
    the_proxy_is_where_its_variable_says,
    the_gateway_is_out_of_reach_unless_asked_for,
);
in_modes!([docker, podman, bubblewrap, namespaces, landlock]: nothing_but_the_gateway_can_be_reached);

fn ask(sandbox: &dyn Sandbox) -> Command {
    helper(sandbox, &["ask", sandbox.gateway_url().strip_prefix("http://").unwrap()])
}

async fn question(gateway: &UnixListener) -> UnixStream {
    let (mut stream, _) = gateway.accept().await.unwrap();
    let mut question = [0; 5];
    stream.read_exact(&mut question).await.unwrap();
    assert_eq!(&question, b"ping\n");
    stream
}

async fn commands_reach_the_gateway_at_the_same_time(mode: Mode) {
    let machine = Machine::new(mode);
    let sandbox = &*machine.sandbox().await;
    let gateway = UnixListener::bind(sandbox.gateway_socket()).unwrap();
    tokio::spawn(async move {
        for mut stream in [question(&gateway).await, question(&gateway).await] {
            stream.write_all(b"pong\n").await.unwrap();
        }
    });
    let (first, second) = tokio::join!(run(sandbox, ask(sandbox)), run(sandbox, ask(sandbox)));
    assert_eq!([first.stdout, second.stdout], ["pong\n"; 2]);
}

async fn the_gateway_sees_a_hang_up(mode: Mode) {
    let machine = Machine::new(mode);
    let sandbox = &*machine.sandbox().await;
    let gateway = UnixListener::bind(sandbox.gateway_socket()).unwrap();
    // The client exits on the first line, and its tree lives on.
    let mut command = argv(&["sh", "-c", "\"$@\"; sleep 600", "sh"]);
    command.argv.extend(ask(sandbox).argv);
    let _process = sandbox.spawn(command).unwrap();
    let mut stream = question(&gateway).await;
    stream.write_all(b"wait\n").await.unwrap();
    assert_eq!(stream.read(&mut [0]).await.unwrap(), 0);
}

async fn the_proxy_is_where_its_variable_says(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.spec.proxy = true;
    let sandbox = &*machine.sandbox().await;
    let proxy = UnixListener::bind(sandbox.proxy_socket()).unwrap();
    tokio::spawn(async move { question(&proxy).await.write_all(b"pong\n").await });
    let mut command = argv(&["sh", "-c", "\"$@\" ${HTTPS_PROXY#http://}", "sh"]);
    command.argv.extend(helper(sandbox, &["ask"]).argv);
    let ended = run(sandbox, command).await;
    assert_eq!(ended.stdout, "pong\n", "{ended:?}");
}

async fn the_gateway_is_out_of_reach_unless_asked_for(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.spec.gateway = false;
    let sandbox = &*machine.sandbox().await;
    let gateway = UnixListener::bind(sandbox.gateway_socket()).unwrap();
    tokio::select! {
        ended = run(sandbox, ask(sandbox)) => assert_ne!(ended.code, 0),
        _ = gateway.accept() => panic!("the gateway was reached"),
    }
}

async fn nothing_but_the_gateway_can_be_reached(mode: Mode) {
    let machine = Machine::new(mode);
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    udp.set_nonblocking(true).unwrap();
    let _unix = UnixListener::bind(machine.path("service")).unwrap();
    let servers = [
        ("tcp", tcp.local_addr().unwrap().to_string()),
        ("udp", udp.local_addr().unwrap().to_string()),
        ("unix", machine.path("service").display().to_string()),
    ];
    // Without isolation every server is reached, which shows that the client works.
    for sandbox in [machine.sandbox().await, Machine::new(Mode::Bare).sandbox().await] {
        for (kind, address) in &servers {
            let sent = run(&*sandbox, helper(&*sandbox, &[kind, address])).await.code == 0;
            let reached = sent && (*kind != "udp" || udp.recv(&mut [0; 4]).is_ok());
            let gap = if *kind == "tcp" { "TCP is not restricted" } else { "other than TCP" };
            assert_eq!(reached, has_gap(&*sandbox, gap), "{kind}: {:?}", sandbox.isolation());
        }
    }
}
