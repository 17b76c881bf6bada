import type { Script } from "./script.ts";

/** An HTTP status, the provider's name for the fault, and its words. */
type Fault = [status: number, name: string, message: string];
type Faults = Record<NonNullable<Script["error"]>, Fault> & { names: Record<number, string> };
export type Failure = (reply: Script) => { status: number; body: object };

const MESSAGES: Record<number, string> = {
  400: "The request has a field that is not allowed.",
  401: "The API key is invalid.",
  402: "Insufficient balance.",
  403: "This key has no permission to use the resource.",
  404: "The model scripted does not exist.",
  429: "Rate limit reached (429).",
  500: "Internal server error.",
  529: "Overloaded.",
};

function failure(faults: Faults, form: (fault: Fault) => object): Failure {
  return ({ error, status = 500 }) => {
    const name = faults.names[status] ?? faults.names[status < 500 ? 400 : 500] ?? "";
    const fault: Fault = error ? faults[error] : [status, name, MESSAGES[status] ?? "The request failed."];
    return { status: fault[0], body: form(fault) };
  };
}

export const messagesFailure: Failure = failure(
  {
    "context-length": [400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"],
    billing: [400, "invalid_request_error", "Your credit balance is too low to access the API."],
    names: {
      400: "invalid_request_error",
      401: "authentication_error",
      402: "billing_error",
      403: "permission_error",
      404: "not_found_error",
      429: "rate_limit_error",
      500: "api_error",
      529: "overloaded_error",
    },
  },
  ([, type, message]) => ({ type: "error", error: { type, message } }),
);

/** Responses and Chat Completions share this form. */
export const completionsFailure: Failure = failure(
  {
    "context-length": [400, "context_length_exceeded", "This model's maximum context length is 128000 tokens."],
    billing: [
      429,
      "insufficient_quota",
      "You exceeded your current quota, please check your plan and billing details.",
    ],
    names: {
      400: "invalid_request_error",
      401: "invalid_api_key",
      404: "model_not_found",
      429: "rate_limit_exceeded",
      500: "server_error",
    },
  },
  ([status, code, message]) => {
    const general = status < 500 ? "invalid_request_error" : "server_error";
    return { error: { message, type: code === "insufficient_quota" ? code : general, param: null, code } };
  },
);

export const generateContentFailure: Failure = failure(
  {
    "context-length": [
      400,
      "INVALID_ARGUMENT",
      "The input token count (2000000) exceeds the maximum number of tokens allowed (1048576).",
    ],
    billing: [429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."],
    names: {
      400: "INVALID_ARGUMENT",
      401: "UNAUTHENTICATED",
      402: "FAILED_PRECONDITION",
      403: "PERMISSION_DENIED",
      404: "NOT_FOUND",
      429: "RESOURCE_EXHAUSTED",
      500: "INTERNAL",
      529: "UNAVAILABLE",
    },
  },
  ([code, status, message]) => ({ error: { code, message, status } }),
);
