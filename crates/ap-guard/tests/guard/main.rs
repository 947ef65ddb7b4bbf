mod masking;
mod screen;
mod support;
