//! The sandbox's guards, on dummy files and on servers of their own.

/// Runs each function, which takes a [`Machine`], as one test for each back end.
macro_rules! under {
    ($backends:tt: $($test:ident),+ $(,)?) => { $(under!(@one $backends $test);)+ };
    (@one [$($name:ident = $backend:ident),+] $test:ident) => {
        mod $test {
            $(#[test]
            fn $name() {
                super::$test(&crate::sandbox::machine::Machine::new(harness::sandbox::Backend::$backend));
            })+
        }
    };
}

mod files;
mod guards;
mod host_fs;
mod host_sh;
mod machine;
mod processes;
mod users;
