//! The three ways to say what a worker runs.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Key, Mistake, plain, shell_syntax, syntax};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// A program that speaks the protocol.
    Command(Vec<String>),
    Function {
        function: Function,
        setup: Option<Function>,
    },
    Program(Program),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Function {
    /// Relative to the manifest.
    pub file: String,
    pub name: String,
    pub language: Language,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    Python,
    R,
}

/// An executable that knows nothing of Metewand.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Program {
    pub arguments: Vec<String>,
    pub exit_codes: Vec<i32>,
    pub setup: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<String>,
}

impl Program {
    /// Each text in which placeholders are filled in.
    pub fn templates(&self) -> impl Iterator<Item = &String> {
        self.arguments.iter().chain(self.setup.iter().flatten()).chain(&self.stdin)
    }

    /// Each of [`Self::templates`] with its place below the implementation's `key`.
    pub(super) fn places(&self, key: &Key) -> impl Iterator<Item = (Key, &String)> {
        let list = |name, count| (0..count).map(move |at| key.join(name).join(at));
        let keys = list("program", self.arguments.len())
            .chain(list("setup", self.setup.as_ref().map_or(0, Vec::len)));
        keys.chain([key.join("stdin")]).zip(self.templates())
    }
}

impl Form {
    pub fn is_python_function(&self) -> bool {
        matches!(self, Self::Function { function, .. } if function.language == Language::Python)
    }

    pub fn is_program(&self) -> bool {
        matches!(self, Self::Program(_))
    }

    /// `solving` holds the keys that only an implementation has.
    pub(super) fn new(
        key: &Key,
        dir: &Path,
        written: &syntax::Worker,
        solving: &syntax::Solving,
        mistakes: &mut Vec<Mistake>,
    ) -> Result<Self, Mistake> {
        let syntax::Solving { program, stdin, exit_codes, setup } = solving;
        for (name, is_given) in [("exit_codes", exit_codes.is_some()), ("stdin", stdin.is_some())] {
            if is_given && program.is_none() {
                return Err(key.join(name).mistake(format!("`{name}` needs `program`")).in_name());
            }
        }
        let mut arguments = |name: &str, words: &[String]| {
            shell_syntax::arguments(&key.join(name), words, mistakes)
        };
        let wrong_setup = |hint: &str| {
            key.join("setup").mistake("this `setup` does not fit the implementation").hint(hint)
        };
        match (&written.command, &written.function, program, setup) {
            (Some(command), None, None, None) => Ok(Self::Command(arguments("command", command))),
            (Some(_), None, None, Some(_)) => {
                Err(wrong_setup("a `command` does its own in `prepare`"))
            }
            (None, Some(function), None, None | Some(syntax::Setup::Function(_))) => {
                let function = Function::new(&key.join("function"), dir, function)?;
                let setup = match setup {
                    Some(syntax::Setup::Function(setup)) => {
                        Some(Function::new(&key.join("setup"), dir, setup)?)
                    }
                    _ => None,
                };
                if setup.as_ref().is_some_and(|setup| setup.language != function.language) {
                    return Err(wrong_setup(
                        "it runs in the same process, so it needs the same language",
                    ));
                }
                Ok(Self::Function { function, setup })
            }
            (None, Some(_), None, _) => Err(wrong_setup("for a `function`, write \"file:name\"")),
            (None, None, Some(_), Some(syntax::Setup::Function(_))) => {
                Err(wrong_setup("for a `program`, write a list of arguments"))
            }
            (None, None, Some(program), _) => Ok(Self::Program(Program {
                arguments: arguments("program", program),
                stdin: stdin.clone(),
                exit_codes: exit_codes.clone().unwrap_or(vec![0]),
                setup: if let Some(syntax::Setup::Program(setup)) = setup {
                    Some(arguments("setup", setup))
                } else {
                    None
                },
            })),
            (None, None, None, _) => Err(key
                .mistake(format!("[{key}] does not say what to run"))
                .hint("add `function = \"file.py:name\"`, or `command`")
                .in_name()),
            _ => Err(key
                .mistake(format!(
                    "[{key}] has more than one of `command`, `function` and `program`"
                ))
                .hint("keep one")
                .in_name()),
        }
    }

    /// The words that may name a file or a program. The first is what is run.
    pub fn words(&self) -> Vec<&str> {
        match self {
            Self::Command(command) => command.iter().map(String::as_str).collect(),
            Self::Function { function, setup } => {
                [function].into_iter().chain(setup).map(|function| function.file.as_str()).collect()
            }
            Self::Program(program) => program.templates().map(String::as_str).collect(),
        }
    }

    pub fn has_setup(&self) -> bool {
        matches!(
            self,
            Self::Function { setup: Some(_), .. } | Self::Program(Program { setup: Some(_), .. })
        )
    }
}

impl Function {
    fn new(key: &Key, dir: &Path, text: &str) -> Result<Self, Mistake> {
        let malformed = || {
            key.mistake(format!("{text:?} does not name a function"))
                .hint("write \"file.py:name\" or \"file.R:name\"")
        };
        let (file, name) = text
            .rsplit_once(':')
            .map(|(file, name)| (Path::new(file.trim()), name.trim()))
            .filter(|(_, name)| !name.is_empty())
            .ok_or_else(malformed)?;
        let language = match file.extension().and_then(|extension| extension.to_str()) {
            Some("py") => Language::Python,
            Some("R" | "r") => Language::R,
            _ => return Err(malformed()),
        };
        if file.is_absolute() || !dir.join(file).is_file() {
            return Err(key
                .mistake(format!("there is no file `{}` beside the manifest", file.display()))
                .hint("its path is relative to the manifest"));
        }
        Ok(Self { file: plain(file), name: name.to_owned(), language })
    }
}

impl std::fmt::Display for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.name)
    }
}
