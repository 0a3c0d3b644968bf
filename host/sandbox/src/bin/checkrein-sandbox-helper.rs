//! The helper on its own, for this crate's tests. In production `checkrein` is the helper.
//!
//! It also plays the parts for which the tests could not count on a program being installed.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpStream, UdpSocket};
use std::os::unix::net::UnixStream;
use std::process::ExitCode;

use checkrein_sandbox::{HELPER_ARG, helper_main};

fn main() -> io::Result<ExitCode> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [HELPER_ARG, ..] => return Ok(helper_main()),
        ["tcp", address] => drop(TcpStream::connect(address)?),
        ["udp", address] => drop(UdpSocket::bind("127.0.0.1:0")?.send_to(b"ping", address)?),
        ["unix", path] => drop(UnixStream::connect(path)?),
        ["ask", address] => {
            let mut stream = TcpStream::connect(address)?;
            stream.write_all(b"ping\n")?;
            let mut answer = String::new();
            BufReader::new(stream).read_line(&mut answer)?;
            print!("{answer}");
        }
        _ => return Err(io::Error::other("this program is for the sandbox's tests")),
    }
    Ok(ExitCode::SUCCESS)
}
