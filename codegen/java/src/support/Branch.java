package contracts;

/** A value of one of a contract's unions. Each branch is a record whose one component is {@code value}. */
public interface Branch {
  /** {@return the branch as the contract spells it} */
  String branch();
}
