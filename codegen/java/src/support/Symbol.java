package contracts;

/** A value of one of a contract's enums. */
public interface Symbol {
  /** {@return the symbol as the contract spells it} */
  String symbol();
}
