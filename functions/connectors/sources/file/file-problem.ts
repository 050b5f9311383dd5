/** The content of a file is such that nothing more of it can be read. Asking again cannot help. */
export class FileProblem extends Error {
  override readonly name: string = 'FileProblem';
}
