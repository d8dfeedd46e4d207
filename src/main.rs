fn main() -> std::process::ExitCode {
    tfnorm::run(std::env::args_os())
}
