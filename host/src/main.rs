fn main() -> std::process::ExitCode {
    metewand_cli::cli::main()
}
