use super::Judge;

rule! {
    /// A team that may read personal data has a new principal or database role.
    ///
    /// The ACLs let each of a team's `principals` read the topic, and the database lets each of its `database_roles`
    /// read the bodies of claim checks. So an edit to eventpact.yaml alone can give anybody access. The rule needs
    /// `--against`.
    ///
    /// Give the account a team of its own. If it needs the data, waive the finding in the same change, with the account
    /// as the `path`.
    "principal-added", Exposure, Judge::Elsewhere
}
