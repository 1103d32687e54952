//! See [`bcforge_fuzz::properties::parse_text`].
#![cfg_attr(fuzzing, no_main)]

bcforge_fuzz::target!(parse_text, word);
