/** Lends each owner's one spare thing, so that work which goes on frame after frame makes no new one. */
export class Spares<Thing> {
  private readonly idle = new WeakMap<object, Thing>();

  /** Takes the spare, if no other work has it. */
  take(owner: object): Thing | undefined {
    const thing = this.idle.get(owner);
    this.idle.delete(owner);
    return thing;
  }

  giveBack(owner: object, thing: Thing): void {
    this.idle.set(owner, thing);
  }
}
