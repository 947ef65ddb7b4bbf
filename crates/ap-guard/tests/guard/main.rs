mod gates;
mod masking;
mod paths;
mod screen;
mod support;
mod tamper;
