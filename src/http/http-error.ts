/** Ends a request with this status and `{"error": message}`. */
export class HttpError extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

/** Its answer has `Retry-After`. */
export class TooManyRequests extends HttpError {
  constructor(
    readonly seconds: number,
    message: string,
  ) {
    super(429, message);
  }
}
