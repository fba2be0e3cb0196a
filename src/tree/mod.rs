//! An app's source as one document of CSS rules, elements and JSON values.
