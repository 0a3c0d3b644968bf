//! `checkrein hook` as a program of its own, which starts in a fraction of the time.

fn main() {
    checkrein_hook::main(std::env::args_os().skip(1))
}
