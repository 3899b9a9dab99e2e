import { type NextRequest, NextResponse } from "next/server";

const YEAR = 365 * 24 * 3600;

/** A random cookie stands in for signing in. */
export function proxy(request: NextRequest): NextResponse {
  const response = NextResponse.next();
  if (!request.cookies.has("user"))
    response.cookies.set("user", crypto.randomUUID(), {
      httpOnly: true,
      sameSite: "lax",
      maxAge: YEAR,
    });
  return response;
}

// Only pages: Next.js would cut a large upload short on its way through here.
export const config = { matcher: ["/", "/chat/:id"] };
