//! Handlebars for source code: strict, and with no HTML escaping, so a view holds text that is already quoted.

use handlebars::Handlebars;

pub struct Template(Handlebars<'static>);

const NAME: &str = "template";

impl Template {
    /// # Panics
    ///
    /// If the template is not valid. It is part of the program, and no input can cause that.
    pub fn new(text: &str) -> Self {
        let mut engine = Handlebars::new();
        engine.set_strict_mode(true);
        engine.register_escape_fn(handlebars::no_escape);
        engine.register_template_string(NAME, text).expect("a built-in template is valid");
        Self(engine)
    }

    pub fn render(&self, view: &impl serde::Serialize) -> String {
        self.0.render(NAME, view).expect("a view has all that its template names")
    }
}
