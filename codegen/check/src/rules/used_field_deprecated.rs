use super::Judge;

rule! {
    /// A declared consumer uses a deprecated field.
    ///
    /// The field cannot be removed while the consumer uses it.
    ///
    /// Move the consumer off the field, and drop the field from its `uses`.
    "used-field-deprecated", Advice, Judge::Elsewhere
}
